"""The scale from a coin, a cap or a sticker, and never from a round seed or a dish."""
