module github.com/gpuimg/gpuimg/internal/asmgen

go 1.26.0

require (
	github.com/gpuimg/gpuimg v0.0.0
	github.com/mmcloughlin/avo v0.6.0
	golang.org/x/arch v0.34.0
)

require (
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

replace github.com/gpuimg/gpuimg => ../..
