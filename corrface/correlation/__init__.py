"""Arrays in, arrays out: filters, planes, peak measures, distances and channels."""
