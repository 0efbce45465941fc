"""Who is to be enrolled with which photos, from folders, zips, spreadsheets and CompreFace."""
