"""A procedural tea row, its sensor, its Gazebo world, and the ruler for picks."""
