<?php

namespace App\Jobs;

class PackOrder extends SendReceipt
{
    public function handle()
    {
        usleep(300000);
        parent::handle();
    }
}
