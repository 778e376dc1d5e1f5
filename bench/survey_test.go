package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
)

func TestTheSurveyHasEveryFilter(t *testing.T) {
	for _, entry := range filter.Catalogue() {
		named := func(t task) bool { return strings.Fields(t.name())[0] == entry.Name }
		if entry.Name != "spmv" && !slices.ContainsFunc(tasks(), named) {
			t.Errorf("no task runs %s", entry.Name)
		}
	}
}

func TestSurveyedPeersAgreeOnThumbnails(t *testing.T) {
	python := os.Getenv("GPUIMG_PYTHON")
	if python == "" {
		t.Skip("GPUIMG_PYTHON is not set")
	}
	rows := selectRows(slices.Concat(cpuSurvey().rows, goSurvey().rows), options{rows: regexp.MustCompile(" 64x64")})
	if table, err := runRows(t.Context(), python, rows...); err != nil || !strings.Contains(table, "OpenCV") {
		t.Error(err)
	}
}
