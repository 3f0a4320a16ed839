package main

import "github.com/spf13/cobra"

func uiCommand(*app) *cobra.Command { return &cobra.Command{Use: "ui", Hidden: true} }
