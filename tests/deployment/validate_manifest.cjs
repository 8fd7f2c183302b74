// Usage: node validate_manifest.cjs FILE
// Throws unless the manifest fits its Kubernetes schema.
const { readFileSync } = require("node:fs");
const { parse } = require("yaml");

// The published schemas accept any further key, and so a misspelt one. Close each as it is registered.
const validation = require("@kubernetes-models/validate");
const register = validation.register;
validation.register = (id, schema) => register(id, schema.properties ? { ...schema, additionalProperties: false } : schema);

const manifest = parse(readFileSync(process.argv[2], "utf8"));
const Model = require(`kubernetes-models/${manifest.apiVersion}`)[manifest.kind];
new Model(manifest).validate();
