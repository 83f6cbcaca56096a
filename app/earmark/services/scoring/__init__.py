"""An experiment's objective scores, and the jobs that compute them."""
