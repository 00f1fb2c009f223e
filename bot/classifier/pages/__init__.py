"""Web pages, as a screenshot's transcript gives them and as a browser copies them."""
