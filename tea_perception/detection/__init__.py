"""From a colour image to graded shoots."""
