"""A procedural tea row, its sensor, its Gazebo world and its truth."""
