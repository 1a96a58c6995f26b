"""The demo's settings and content. The content and its labels are model-written."""
