"""Help: a page for each function, data set and topic, and a search through them."""
