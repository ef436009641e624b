version: "2"
run:
  build-tags: [outside]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        base:
          files: ["${base-path}/model/**", "${base-path}/stdlib/**", "!$test"]
          deny:
            - { pkg: github.com/dpflow, desc: imports run one way }
        dsl:
          files: ["${base-path}/dsl/**", "!$test"]
          deny:
            - { pkg: github.com/dpflow/dpflow/compiler, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/internal/analysis, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/sdk, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/lsp, desc: imports run one way }
        compiler:
          files: ["${base-path}/compiler/**", "!$test"]
          deny:
            - { pkg: github.com/dpflow/dpflow/dsl, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/stdlib, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/internal/analysis, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/sdk, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/lsp, desc: imports run one way }
            - { pkg: github.com/hashicorp/hcl, desc: imports run one way }
            - { pkg: github.com/zclconf/go-cty, desc: imports run one way }
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/analysis/**", "!${base-path}/internal/starter/**", "!**/fixture/**", "!$test"]
          deny:
            - { pkg: github.com/dpflow/dpflow/dsl, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/internal/analysis, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/sdk$, desc: imports run one way }
            - { pkg: github.com/dpflow/dpflow/lsp, desc: imports run one way }
        sdk:
          files: ["${base-path}/sdk/**", "${base-path}/internal/analysis/**", "!$test"]
          deny:
            - { pkg: github.com/dpflow/dpflow/lsp, desc: imports run one way }
            - { pkg: github.com/spf13/cobra, desc: imports run one way }
    modernize:
      disable: [stringsbuilder] # it also fires on loops of two or three turns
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
