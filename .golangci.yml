version: "2"
run:
  build-tags: [outside]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [errorlint, gocritic, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: var-naming
        - name: indent-error-flow
        - name: superfluous-else
        - name: context-as-argument
        - name: error-return
        - name: receiver-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/dpflow/dpflow]
