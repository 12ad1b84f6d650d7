"""Mixed models on plain arrays (Bates, Mächler, Bolker and Walker, 2015)."""
