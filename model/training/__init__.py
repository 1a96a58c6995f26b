"""Task-adaptive pre-training (TAPT), fine-tuning, calibration and distillation."""
