"""The interfaces to an economy, each written once for all economies."""
