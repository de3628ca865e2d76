"""Compare outcome rates across countries, hospitals and other units."""
