"""Parameter spaces, optimisers, intervals and parallel work. Nothing here is psychology."""
