"""The noisy-channel speller: argmax P(written | meant) · P(meant), a sentence at a time."""
