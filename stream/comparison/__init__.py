"""Two sides of a finished corpus, tracked as two slices and set next to each other."""
