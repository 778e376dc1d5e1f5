version: "2"

run:
  tests: true

linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    # With no locale, misspell accepts both British and American spelling.
    misspell: {}
  exclusions:
    # Unchecked errors from Close, Flush, os.Remove and printing to the terminal.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
