# For readers and client generators. What is valid is decided by `pass-agent compile`.
Config:
  type: object
  description: A tenant's or the operator's part of a policy document.
  properties:
    policies: {type: array, items: {$ref: "#/components/schemas/Policy"}}
    default: {type: string, enum: [allow, deny], description: For flows that no policy matches.}
    variables: {$ref: "#/components/schemas/Variables"}
    overrides: {type: array, items: {$ref: "#/components/schemas/Override"}}
    linkControl: {type: string, enum: [allow, deny], description: The operator's only. For ARP and the like.}
    otherFrames: {type: string, enum: [allow, deny], description: The operator's only. For other frames without IP.}
    audit: {type: boolean, description: The operator's only. Drop nothing; log what would be dropped.}
Policy:
  type: object
  description: It needs a name and a chain, unless the URL or the stored policy gives them.
  examples:
    - {name: no-telnet, priority: 10, match: {protocol: tcp, destinationPorts: [23]}, chain: [{function: pfw, action: deny}]}
  properties:
    name: {type: string, maxLength: 128}
    priority: {type: integer, minimum: 0, maximum: 999999, default: 1000, description: The lowest wins; of equals the first by name.}
    match: {$ref: "#/components/schemas/Match"}
    chain:
      type: array
      maxItems: 8
      description: The functions that see the flow. An empty chain allows without inspection.
      items: {oneOf: [{$ref: "#/components/schemas/Step"}, {type: string}]}
    applications:
      type: array
      maxItems: 256
      description: The first rule that matches a TCP or UDP flow decides it. One that none matches is allowed.
      items: {$ref: "#/components/schemas/ApplicationRule"}
    onFailure: {type: string, enum: [closed, open], default: closed}
    audit: {type: boolean}
    enabled: {type: boolean, default: true}
    expires: {type: integer, format: int64, description: In seconds since 1970. Left out it is never.}
    description: {type: string}
ApplicationRule:
  type: object
  required: [action]
  description: A flow must match in every key that is given.
  examples: [{category: [game, mining], action: deny}, {host: "*.example.com", action: bypass}]
  properties:
    application: {$ref: "#/components/schemas/Values"}
    category: {$ref: "#/components/schemas/Values"}
    host: {$ref: "#/components/schemas/Values"}
    action: {type: string, enum: [allow, deny, bypass]}
Match:
  type: object
  description: The source is the end that opened the flow. What is left out matches all.
  properties:
    protocol: {$ref: "#/components/schemas/Values"}
    source: {$ref: "#/components/schemas/Values"}
    destination: {$ref: "#/components/schemas/Values"}
    sourcePorts: {$ref: "#/components/schemas/Values"}
    destinationPorts: {$ref: "#/components/schemas/Values"}
    vlan: {$ref: "#/components/schemas/Values"}
    vni: {$ref: "#/components/schemas/Values"}
    direction: {type: string, enum: [inbound, outbound, any]}
Values:
  description: One value or a list, such as tcp, 10.1.0.0/24, 443 or 8000-8099.
  oneOf:
    - {type: string}
    - {type: integer}
    - {type: array, items: {oneOf: [{type: string}, {type: integer}]}}
Step:
  type: object
  required: [function]
  properties:
    function: {type: string, description: "pfw, sfw, ids, or a function that the device runs."}
    action: {type: string, enum: [allow, deny], description: For pfw.}
    loose: {type: boolean, description: For sfw. Pass packets that fit no connection state.}
    mode: {type: string, enum: [inline, mirror], description: For all but pfw and sfw.}
    ruleSet: {type: string, description: For ids. Left out it is the shared set named default.}
    categories: {type: array, items: {type: string}, description: For ids. Left out all are enabled.}
    dropFrom:
      description: For ids. Alert rules of this severity or worse drop.
      oneOf: [{type: string, enum: [critical, major, minor, informational]}, {type: integer, minimum: 1, maximum: 4}]
    config: {type: object, description: For other functions., additionalProperties: {$ref: "#/components/schemas/Values"}}
Variables:
  type: object
  description: Rule variables by name.
  examples: [{HTTP_PORTS: [80, 8080]}]
  additionalProperties: true
Override:
  type: object
  examples: [{action: drop}]
  properties:
    sid: {type: integer, format: int64}
    gid: {type: integer, format: int64, default: 1}
    disabled: {type: boolean}
    action: {type: string, enum: [alert, drop, reject, pass]}
    suppress:
      type: array
      items:
        type: object
        properties:
          track: {type: string, enum: [by_src, by_dst, by_either]}
          ip: {$ref: "#/components/schemas/Values"}
    threshold:
      type: object
      required: [type, track, count, seconds]
      properties:
        type: {type: string, enum: [limit, threshold, both]}
        track: {type: string, enum: [by_src, by_dst, by_rule, by_both]}
        count: {type: integer}
        seconds: {type: integer}
Tenant:
  type: object
  description: A new tenant needs a name and a scope.
  examples: [{name: acme, scope: [10.1.0.0/24]}]
  properties:
    name: {type: string, maxLength: 63}
    scope:
      type: array
      items:
        oneOf:
          - {type: string, description: A prefix.}
          - {type: object, required: [prefix], properties: {prefix: {type: string}, vlan: {type: integer}, vni: {type: integer}}}
    quota:
      type: object
      properties:
        entries: {type: integer, default: 5000}
        policies: {type: integer, default: 1000}
        rules: {type: integer, default: 1000}
        datasetBytes: {type: integer, default: 33554432}
    weight: {type: integer, minimum: 1, maximum: 1000, default: 1, description: Its share of an engine under overload.}
    devices: {oneOf: [{type: string, enum: [all]}, {type: array, items: {type: string}}]}
    description: {type: string}
Notice:
  type: object
  required: [detail]
  properties:
    pointer: {type: string, description: A JSON pointer into the request's body.}
    detail: {type: string}
Outcome:
  type: object
  required: [revision, warnings]
  properties:
    revision: {type: integer, format: int64}
    warnings: {type: array, items: {$ref: "#/components/schemas/Notice"}}
    dryRun: {type: boolean}
Problem:
  type: object
  description: RFC 9457.
  required: [title, status, detail]
  properties:
    type: {type: string}
    title: {type: string}
    status: {type: integer}
    detail: {type: string}
    errors: {type: array, items: {$ref: "#/components/schemas/Notice"}}
    accepted: {type: boolean, description: The change is stored but was not seen to go live.}
    revision: {type: integer, format: int64}
    devices: {type: array, items: {$ref: "#/components/schemas/DeviceStatus"}}
