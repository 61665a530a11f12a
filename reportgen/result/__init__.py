"""What an audit stores: the types behind result.json. Everything that a report shows is here."""
