"""All that needs PyTorch: networks, training and export."""
