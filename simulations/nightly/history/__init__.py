"""The pages that show what a schedule's nights found."""
