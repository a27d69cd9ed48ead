"""The one gateway for model calls: destinations, prices, the cap, stored replies and batch files."""
