package web

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

// A tab fails its test on any console message, and on any request outside its own address.
type tab struct {
	*testing.T
	ctx context.Context
}

func needBrowser(t *testing.T) {
	if os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("needs SETTLE_SLOW=1, and Chromium")
	}
}

func open(t *testing.T, url string) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopClock := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watchers sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		watchers.Wait()
	})
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range messages {
			if err == nil {
				t.Errorf("console: %v", message)
			}
		}
	})
	watchers.Go(func() {
		own := 0
		for event, err := range requests {
			switch {
			case err != nil:
			case strings.HasPrefix(event.Request.URL, url):
				own++
			case !strings.HasPrefix(event.Request.URL, "data:"):
				t.Errorf("outside request: %s", event.Request.URL)
			}
		}
		if own == 0 {
			t.Error("no request was seen, so an outside one would have been missed")
		}
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(380, 800), chromedp.Navigate(url)); err != nil {
		t.Fatal(err)
	}
	return tab{t, ctx}
}

// await waits for a JavaScript condition.
func (b tab) await(format string, args ...any) {
	b.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean(("+condition+"))"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText.slice(0, 1000)"))
			b.Fatalf("never true: %s (%v)\n%s", condition, err, text)
		}
	}
}

func (b tab) awaitText(selector, text string) {
	b.Helper()
	b.await("document.querySelector(%q)?.innerText === %q", selector, text)
}

// awaitPlot waits for a plot that has coloured pixels: its grid and labels are near grey.
func (b tab) awaitPlot(selector string) {
	b.Helper()
	b.await(`(c => c?.getContext("2d").getImageData(0, 0, c.width, c.height).data.some((red, i, all) =>
		i %% 4 === 0 && all[i + 2] - red > 100 && all[i + 3] > 200))(document.querySelector(%q))`, selector+" canvas")
}

func (b tab) awaitEverything() {
	b.Helper()
	for _, selector := range []string{
		"h1", "#estimates td", "#notes li", "#convergence h3", "#distributions h3", "#explanations h3", "#explanations td",
		"#params td", "#params td + td", "#model pre", "#command pre",
	} {
		b.awaitText(selector, hostile)
	}
	for _, selector := range []string{"#convergence", "#distributions figure", "#distributions figure + figure"} {
		b.awaitPlot(selector)
	}
	b.await("document.title.startsWith(%q) && document.images.length === 0", hostile)
	b.await("document.documentElement.scrollWidth <= innerWidth")
}

func openReport(t *testing.T, about sinks.About, s pipeline.Snapshot) tab {
	t.Helper()
	file := must(os.Create(filepath.Join(t.TempDir(), "report.html")))
	defer file.Close()
	show(t, sinks.Report(file, about), s)
	return open(t, "file://"+file.Name())
}

func TestReportInABrowser(t *testing.T) {
	needBrowser(t)
	b := openReport(t, hostileAbout(), snapshot(pipeline.Limit, 2))
	b.awaitEverything()
	b.awaitText("#estimates td + td", "2.00 ± 0.25")
	top := must(chromedp.Run(b.ctx, chromedp.Evaluate[float64](`document.querySelector(".u-over").getBoundingClientRect().top`)))
	if err := chromedp.Do(b.ctx, chromedp.MouseEvent("mouseMoved", 250, top+20)); err != nil {
		t.Fatal(err)
	}
	b.await(`/samples: 2\.0+ \[/.test(document.querySelector("figcaption").innerText)`)
}

func TestManyAndExtremeEstimatesInABrowser(t *testing.T) {
	needBrowser(t)
	s := snapshot(pipeline.Limit, 0)
	odd := []pipeline.Interval{
		{}, {Value: 1, Low: 1, High: math.Nextafter(1, 2)}, {Value: 1e300, Low: -1.7e308, High: 1.7e308}, {Value: 2e-300, Low: 1e-300, High: 3e-300},
		{Value: 5, Low: 4, High: math.Inf(1)}, {Value: -3e12, Low: -3e12 - 1, High: -3e12 + 1},
	}
	var intervals []pipeline.Interval
	s.Estimates = nil
	for i := range 200 {
		at := odd[i%len(odd)]
		intervals = append(intervals, at)
		s.Estimates = append(s.Estimates, pipeline.Reading{Name: fmt.Sprint(i), Value: at.Value, Low: at.Low, High: at.High})
	}
	for i := range s.History {
		s.History[i].Intervals = intervals
	}
	b := openReport(t, sinks.About{}, s)
	for i := range odd {
		b.awaitPlot(fmt.Sprintf("#convergence .card:nth-child(%d)", i+1))
	}
	b.await(`document.querySelector("#convergence .card:nth-child(200)").scrollIntoView(), scrollY > 0`)
	b.awaitPlot("#convergence .card:nth-child(200)")
}

func TestLivePageInABrowser(t *testing.T) {
	needBrowser(t)
	server := must(Listen("0"))
	stop := sync.OnceFunc(server.Close)
	defer stop()
	sink := server.Sink(hostileAbout())
	b := open(t, server.URL())
	b.awaitText("#summary", "No samples yet")
	show(t, sink, snapshot(pipeline.Running, 2))
	b.awaitText("#estimates td + td", "2.00 ± 0.25")
	b.awaitEverything()
	show(t, sink, snapshot(pipeline.Reached, 3))
	stop()
	b.awaitText("#estimates td + td", "3.00 ± 0.25")
	b.awaitText("#status", "Target reached")
}

func TestClusterInABrowser(t *testing.T) {
	needBrowser(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // for the key
	node := must(cluster.Start(t.Context(), cluster.Options{Workers: 1, Build: simulations.Build}))
	defer node.Close()
	server := must(Listen("0"))
	defer server.Close()
	server.ShowCluster(node)
	b := open(t, server.URL())
	b.awaitText("#members td", node.Self().Name)

	spec := simulations.Spec{File: "m", Text: "estimate u = mean(uniform(0, 1))"}.Encode()
	job := cluster.Job{Name: hostile, Runner: must(simulations.Build(spec)), Spec: spec}
	info := must(node.Submit(t.Context(), job, pipeline.Config{Seed: 1, Continuous: true}))
	b.awaitText("#jobs td", info.ID)
	b.awaitText("#jobs td + td", hostile)
	b.awaitPlot("#convergence")
	const samples = `Number(document.querySelector("#jobs td:nth-child(4)").innerText)`
	b.await("(window.seen ??= %s) < %[1]s", samples)
	if _, body := ask(t, server, "GET", "metrics", ""); !strings.Contains(body, "settle_cluster_running_jobs 1\n") {
		t.Errorf("the metrics lack the job:\n%s", body)
	}
	must(node.Cancel(t.Context(), info.ID))
	b.awaitText("#jobs td:nth-child(3)", "cancelled")
}
