"""One scale for all systems, from answers on pairs of them."""
