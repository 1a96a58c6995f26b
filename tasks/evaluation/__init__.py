"""Accuracy and TEXSTR."""
