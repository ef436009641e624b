version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/dpflow/dpflow]
