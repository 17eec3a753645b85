"""What a reader's link and the lead's link can see and do."""
