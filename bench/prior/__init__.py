"""Makes `models/polarity/prior.npz`."""
