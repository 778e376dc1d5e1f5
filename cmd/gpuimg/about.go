package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/spf13/cobra"
)

// deviceLine describes a device. Problem says why --device cannot use it.
type deviceLine struct {
	Device  string `json:"device"`
	Name    string `json:"name,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func newDevicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List what --device can use",
		Example: "  gpuimg devices --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the list as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		devices := listDevices()
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(devices)
		}
		var lines []string
		for _, d := range devices {
			if d.Name != "" && d.Problem != "" {
				d.Name += ": "
			}
			lines = append(lines, fmt.Sprintf("%-6s %s%s", d.Device, d.Name, d.Problem))
		}
		return printLines(cmd, lines...)
	}
	return cmd
}

func listDevices() []deviceLine {
	devices := []deviceLine{{Device: "cpu", Name: cpu.New(cpu.Options{}).Name()}}
	cards, err := cuda.List()
	if err != nil {
		return append(devices, deviceLine{Device: "gpu", Problem: err.Error()})
	}
	for _, card := range cards {
		line := deviceLine{
			Device: fmt.Sprintf("gpu:%d", card.Ordinal),
			Name:   fmt.Sprintf("%s (compute capability %d.%d, %s)", card.Name, card.Major, card.Minor, humanize.IBytes(uint64(card.Memory))),
		}
		gpu, err := cuda.Open(card.Ordinal)
		if err == nil {
			err = gpu.Close()
		}
		if err != nil {
			line.Problem = err.Error()
		}
		devices = append(devices, line)
	}
	return devices
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  gpuimg version",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return printLines(cmd, "gpuimg version "+version()) },
	}
}

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
