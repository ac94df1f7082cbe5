# yaml-language-server: $schema=../docs/policy.schema.json
# A public help centre. Put your own address in, then run: supportcrawl crawl public-help
allow:
  - prefix: https://help.example.com/articles/
    owner: support-docs

deny: [/search/, /login/, /account/, /tickets/, /community/]
deny_query: [preview]

# Put your own questions in the gold set. With no floors, every case must pass.
gate:
  gold: [gold/public-help.csv]
  ceilings: {p95_ms: 2000}
