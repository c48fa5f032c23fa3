"""Neural networks: each family holds its functions and the layers that call them."""
