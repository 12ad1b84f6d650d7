"""Local regression: Cleveland, Devlin and Grosse (1988), and Cleveland and Grosse (1991)."""
