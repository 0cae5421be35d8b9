# The launch files load this first, then `params:=FILE`. docs/nodes.md lists every parameter.
# `tea-perception pick --params FILE` reads the same file. Lengths are metres, times seconds.
/**:
  ros__parameters:
    intake: stock

    # A frame fixed to the ground, such as odom. Empty leaves picks in the camera's frame, unfused.
    target_frame: ""
    # "1", "1-1", "1-2" or "1-3". Empty takes the surest cut of each shoot.
    pick_standard: ""
    # false takes only the shoots that grew to that grade, and leaves longer ones.
    trim: true
    # The least chance of a good cut. Lower gives more picks, and worse ones.
    min_good_cut: 0.7
    # The most shoots read in a frame, best first. More gives more picks, and takes longer.
    max_readings: 96
    search_period: 0.09

    # The tool.
    tool_tolerance: 0.01
    tool_radius: 0.006
    approach_length: 0.04
    # Degrees round the stem from the camera's side. 180 allows the far side too.
    max_approach_angle: 90.0

    # The camera and the robot. These are a D405's, on a rigid mount.
    min_depth: 0.07
    stereo_baseline: 0.018
    depth_bias: 0.01
    pose_noise: 0.0
    # From `tea-perception check-setup`. Negative if the images are stamped late.
    time_offset: 0.0

    # Second looks, for a camera on the wrist.
    # true leads it through the turns that show its mount, before the first pick.
    setup_turns: false
    view_distance: 0.16
    camera_radius: 0.03
    max_looks: 5

    # reach_frame: arm_base_link
    # reach_min: [0.1, -0.4, -0.2]
    # reach_max: [0.7, 0.4, 0.4]

    # A whole robot; see docs/planner.md.
    # cameras: [front, rear]
    # arms: [left, right]
    # arm_reach: [0.1, -0.05, -0.2, 0.7, 0.4, 0.4,  0.1, -0.4, -0.2, 0.7, 0.05, 0.4]
    # ledger: ~/tea/today.sqlite
