"""Tables of ratings and scores from any tool."""
