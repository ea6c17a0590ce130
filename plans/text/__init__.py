"""Text handling that knows nothing of plans: decoding, escaping, comparing words and masking secrets."""
