from ingest.references import change_url as change_url
