package cuda

var tuning = map[string]int{}

func tune(name string, value int) int {
	if v, ok := tuning[name]; ok {
		return v
	}
	return value
}
