"""Users' files, as people save them, turned into documents."""
