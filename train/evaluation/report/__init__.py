"""Shows figures: as a report's folder, as text, and on the page of results."""
