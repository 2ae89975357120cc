"""The parts that every page is made of: the frame, forms, lists and charts. See docs/pages.md."""
