"""HTML, MathML and LaTeX to plain text and plain math."""
