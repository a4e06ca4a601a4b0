<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>compatcheck: new records</title>
  <id>{{ base_url or "urn:compatcheck:records" }}</id>
  <link rel="self" href="{{ base_url }}feed.xml"/>
  <link href="{{ base_url }}index.html"/>
  <updated>{{ date }}T00:00:00Z</updated>
  <author><name>compatcheck</name></author>
  {% for record in records %}
  <entry>
    <title>{{ record.title }}</title>
    <id>urn:compatcheck:record:{{ record.id }}</id>
    <link href="{{ base_url }}{{ record.id | entry_path }}"/>
    <updated>{{ record.added or date }}T00:00:00Z</updated>
    <summary>{{ record.cause }}</summary>
  </entry>
  {% endfor %}
</feed>
