"""Task-adaptive pre-training, fine-tuning and the linear blend."""
