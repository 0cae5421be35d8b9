"""Running and hearing the nodes apart from any robot, for the demo and the tests."""
