"""From shoots and depth to picks."""
