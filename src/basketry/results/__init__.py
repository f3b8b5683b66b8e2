"""Results as users see them, and their saved and exported forms. The classes wrap the records of `patterns`."""
