# yaml-language-server: $schema=../docs/policy.schema.json
# A property manager with public help, staff playbooks, dated policies and two buildings.
tenant: harbor

allow:
  - prefix: https://help.harbor.example/help/
    owner: resident-services

  # Served only with --access staff. The token comes from the environment, and goes only to this prefix.
  - prefix: https://help.harbor.example/playbooks/
    class: internal_playbook
    owner: operations
    headers: {Authorization: "Bearer ${HARBOR_TOKEN}"}

  # Each page gives its own effective-from and effective-to.
  - prefix: https://help.harbor.example/policies/
    class: policy
    owner: legal

  # Last year's rules, served only to a question about that year.
  - prefix: https://help.harbor.example/policies/2025/
    class: historical
    owner: legal
    effective_from: 2025-01-01
    effective_to: 2025-12-31

  # Served only with --attr building=north, or building=south.
  - prefix: https://help.harbor.example/buildings/north/
    owner: north-office
    attributes: {building: north}
  - prefix: https://help.harbor.example/buildings/south/
    owner: south-office
    attributes: {building: south}

deny: [/resident/, /ticket/, /account/]
deny_query: [preview]

classes:
  policy: {fresh_for: 14d, max_age: 730d}

known_contacts: ["@harbor.example", "+1 415 555 0100"]

# What `supportcrawl gate` asks of this site. Leaks, stale answers and broken citations always fail it.
gate:
  gold: [gold/harbor.yaml]
  floors: {pass_rate: 0.9, coverage: 1, recall: 0.9, text_recall: 0.9}
  ceilings: {wrong_refusals: 0.1, p95_ms: 2000}
